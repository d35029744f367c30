answer() = readchomp("data/answer.txt")
