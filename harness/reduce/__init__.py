"""Making a script smaller while the same bug shows. All but `parser` is pure."""
