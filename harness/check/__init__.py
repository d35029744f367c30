"""`jlrepro check`: whether a package is safe to release."""
