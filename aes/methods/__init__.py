"""End-to-end methods: a network, an objective and a prediction rule for the Stage 1 loop."""
