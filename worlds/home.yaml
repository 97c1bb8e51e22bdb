# Cells are 0.75 m square and north is up.
# '#' wall   . floor   S stairs   W wet floor   R rug (harmless)
# T dining table   K kitchen counter   t, k where the robot stands to work at them
version: 1
plan: |
  #############
  #KKK..#.....#
  #.k....S....#
  #.....#.....#
  #.....#...TT#
  #..R...W.tTT#
  #.....#...TT#
  #......R....#
  #.....#.....#
  #..W..#.....#
  #############
