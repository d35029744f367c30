# Selecting the largest few works in place. With the bug it allocates a buffer nearly as large as its input.
readings = cos.(1:100_000)
@time partialsort!(readings, 1:3; rev=true)
