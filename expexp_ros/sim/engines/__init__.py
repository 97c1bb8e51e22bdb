"""The physics engines, each behind `sim.physics.Physics`."""
