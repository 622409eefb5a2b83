ladder_python_chapter(NEEDS 75 PACKAGE llama_layer)
