"""What a triage decides and finds, apart from its runs; pure."""
