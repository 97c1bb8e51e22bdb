# What a Nav2 robot answers to "why not that way?" (docs/why-not-nav2.md).
version: 1

words:
  # What is found on the way that was asked about.
  way_same: that is the way I am going
  way_equal: that way is about as good as mine
  way_better: your way looks better by my costmap. I do not know why my planner did not take it
  way_open: your way looks open on my costmap. I do not know why my planner has not taken it
  way_longer: that way is about {metres} metres longer than mine
  way_close: that way passes closer to obstacles, {where}
  way_discouraged: that way crosses a zone that I am told to avoid, {where}
  way_blocked: something that is not on my map blocks that way, {where}
  way_hindered: something that is not on my map is in the way, {where}
  way_keep_out: that way leads through a keep-out zone, {where}
  way_narrow: that way is too narrow for me, {where}
  way_cramped: my sensors show less room on that way than my map does, too little for me, {where}
  way_wall: my map shows a wall or another fixed obstacle there, {where}
  way_obstacle: my costmap shows an obstacle there, {where}
  way_unexplored: my map does not show what is there, {where}
  way_dead_end: on my map that is a dead end. I would have to come back the same way
  way_none: my map shows no way to my goal through there
  way_because: I am not going that way because {fact}
  way_others: it is not the only obstacle on that way
  # What a second search, without it, has shown.
  way_it: it
  way_them: them
  without_better: without {it}, I would prefer that way
  without_route: without {it}, I would have a route that way
  without_equal: without {it}, that way would be about as good as mine
  without_same: I would prefer my own way even without {it}
  without_cost: by length alone, I would prefer that way
  if_wider_shorter: if I fitted through, it would be the shorter way
  if_wider_route: if I fitted through, I would have a route
  # The robot's own way.
  own_no_route: my planner finds no route just now
  own_plan_blocked: my own plan is blocked just now
  # Why there is no answer.
  ask_no_costmap: I have not heard my planner's costmap.
  ask_stale_costmap: My planner's costmap is {seconds} s old.
  ask_no_pose: I do not know where I am on my map.
  ask_stale_pose: My position is {seconds} s old.
  ask_no_plan: I have no plan to compare with.
  ask_stale_plan: I am not going anywhere. I last planned {seconds} s ago.
  ask_off_plan: I am too far from my last plan to compare with it.
  ask_arrived: I have arrived, so I have no plan to compare with.
  ask_off_costmap: My position or my goal is outside my costmap.
