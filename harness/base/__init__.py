"""What every layer needs: errors, text, files, interrupts and the store."""
