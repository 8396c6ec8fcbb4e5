"""What `pipeline` and `runners` build their stages from: names, contracts, and the flow of types through a pipeline."""
