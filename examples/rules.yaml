# Two causes of your own, with no code: expexp-ros monitor --sentences examples/rules.yaml
version: 1

causes:
  lid_open:
    because: my {side} lid is open
    recovery: Please close my {side} lid.
  too_hot:
    because: my motor is too hot
    recovery: Please let me cool down.
    evidence: My motor is at {value} °C.

rules:
  # In the message of an aborted goal's result, or in a line on /rosout during that goal.
  - cause: lid_open
    says: "the {side} lid is open"
  # The last value of a field on one of the robot's topics, when a goal of this type fails.
  - cause: too_hot
    action: FollowPath
    when: {topic: motor_temperature, field: temperature, above: 90}
