"""What a user does, one file for each. A workflow prints nothing but progress, so one can call another."""
