"""Triaging every open report of a tracker. It is a loop over the triage, and adds no search of its own."""
