"""From a bug report to its verified answer. It puts questions to the searches, and adds none of its own."""
