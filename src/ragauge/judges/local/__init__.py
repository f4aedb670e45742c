"""The default judge: small models and rules that run on this machine."""
