ladder_chapter(NEEDS 75)
