"""Chapter 22's program: the operators inside a Llama layer and whole models, checked and timed."""
