ladder_one_file_chapter(NEEDS 75 SOURCE add.cu)
