wait(Condition())
