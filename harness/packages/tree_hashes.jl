# Prints each folder's git tree hash, as Pkg checks an artifact's.
import Pkg

foreach(folder -> println("jlrepro-tree|", basename(folder), "|", bytes2hex(Pkg.GitTools.tree_hash(folder))), ARGS)
