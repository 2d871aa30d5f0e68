"""The nights of the store that the tests of this folder damage, erase and vacuum."""

FIRST = "a ann 1 -; b bob 1 -; c cat 3 -; d dan 4 -; private-13 zebedee 5550199 -"
SECOND = "a ann 1 -; b bob 1 -; c cat 3 -; d dan 3 -; e eve 5 -"
THIRD_CHANGES = "f fay 5 -"
