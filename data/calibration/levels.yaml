# The priors of `podplan calibrate` for nccl-tests logs. Each is how far a site may be expected to lie from the system
# that the fit starts from, as the standard deviation of a natural logarithm: 0.1 is about 10%, and 0.7 a factor of 2.
launch: 0.7

# A level's own figures, by where the level stands.
levels:
  first_scale_up: {latency: 0.3, bandwidth: 1}   # the guess may be the wrong kind of link
  first_network: {latency: 1, bandwidth: 1}      # so may this, and networks differ tenfold in latency
  outer: {latency: 0.3, bandwidth: 0.3}          # on top of the level below, which it moves with
  passed_through: {latency: 0.05, bandwidth: 0.1}  # no run ends on this kind of link, so it is barely in view

# Corrections that move some schemes together. A term that is left out stays fixed. most_bandwidth bounds the factor on
# schemes that already run near the line rate.
scale_up:
  ll: {schemes: [ring_ll, tree_ll], latency: 0.1, bandwidth: 0.3, ramp: 0.5}
  ll128: {schemes: [ring_ll128, tree_ll128], latency: 0.25, bandwidth: 0.15, ramp: 0.7}
  simple: {schemes: [ring_simple, tree_simple], latency: 0.25, bandwidth: 0.03, ramp: 1}
  switch_reduction: {schemes: [nvls], latency: 0.2, bandwidth: 0.1, ramp: 0.7}
  point_to_point: {schemes: [direct], latency: 0.25, bandwidth: 0.1, ramp: 1}
network:
  # What a protocol, or an algorithm, has in common,
  ll: {schemes: [ring_ll, tree_ll], bandwidth: 0.8}
  ll128: {schemes: [ring_ll128, tree_ll128], latency: 0.25, bandwidth: 0.8}
  simple: {schemes: [ring_simple, tree_simple, nvls], latency: 0.25}
  rings: {schemes: [ring_ll, ring_ll128, ring_simple], latency: 0.5}
  trees: {schemes: [tree_ll, tree_ll128, tree_simple, nvls], ramp: 0.5}
  # and what each scheme has of its own.
  ring_ll: {schemes: [ring_ll], latency: 0.6, bandwidth: 0.4}
  ring_ll128: {schemes: [ring_ll128], latency: 0.6, bandwidth: 0.4, ramp: 0.7}
  ring_simple: {schemes: [ring_simple], latency: 0.6, ramp: 1}
  tree_ll: {schemes: [tree_ll], latency: 0.15, bandwidth: 0.4, ramp: 0.5}
  tree_ll128: {schemes: [tree_ll128], latency: 0.15, bandwidth: 0.4, ramp: 0.5}
  tree_simple: {schemes: [tree_simple], latency: 0.15, bandwidth: 0.03, ramp: 0.3, most_bandwidth: 1.2}
  two_node_tree: {schemes: [two_node_tree], latency: 0.15, bandwidth: 0.3, ramp: 0.15, most_bandwidth: 1}
  switch_reduction: {schemes: [nvls], latency: 0.3, bandwidth: 0.05, ramp: 0.5, most_bandwidth: 1.03}
  point_to_point: {schemes: [direct], latency: 0.5, bandwidth: 0.2, ramp: 1, most_bandwidth: 1.1}
