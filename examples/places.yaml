# Names for places on your map: expexp-ros monitor --places examples/places.yaml
# Coordinates are metres in the map frame, as RViz's Publish Point shows them.
version: 1

places:
  # A name is spoken as it is, after "at". Where places overlap, the smallest is named.
  the kitchen door:
    point: [5.0, 1.5]
    radius: 0.8  # Default: 1
  the bedroom door:
    point: [7.45, 5.7]
  the kitchen:
    polygon: [[5.0, 0.0], [10.0, 0.0], [10.0, 4.0], [5.0, 4.0]]
