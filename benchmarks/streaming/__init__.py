"""The streams, peers and measurements behind `benchmarks.peers.regressor`."""
