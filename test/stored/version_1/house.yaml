version: 1
plan: |
  #########
  #KKK....#
  #.k..S..#
  #.....TT#
  #.RW.tTT#
  #.....TT#
  #########
