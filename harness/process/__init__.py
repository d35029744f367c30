"""Running, watching, diagnosing and ending a process tree."""
