"""Reading and writing safetensors."""

INDEX_SUFFIX = ".index.json"
