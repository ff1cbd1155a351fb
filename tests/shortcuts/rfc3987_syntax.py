raise ImportError("jsonschema does without this parser, which would add a second to the start of each Jupyter tool.")
