"""Rules on the measures, the evidence that they need, and the notices that they send."""
