"""What the robot believes and does. It knows the world only through its sensors and motors."""
