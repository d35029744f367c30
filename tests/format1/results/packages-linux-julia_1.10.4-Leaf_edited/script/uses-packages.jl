using Mine, Top
Top.answer() == 42 || (println(stderr, "wrong answer"); exit(1))
