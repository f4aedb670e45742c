"""Whether passages support a text's claims: evidence is found by words, and read by an encoder."""
