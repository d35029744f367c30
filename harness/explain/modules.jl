# Prints the module of each file that this Julia's Base was made of.
foreach(((home, file),) -> println("jlrepro-module|", join(fullname(home), '.'), "|", file), Base._included_files)
