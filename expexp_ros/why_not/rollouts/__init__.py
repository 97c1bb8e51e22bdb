"""Try both ways on copies of the environment, weigh them, and test what the choice rests on."""
