# Never called: under juliacall, Python is there already.
module CondaPkg end
