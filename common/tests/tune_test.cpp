#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <sstream>
#include <utility>

#include "common/harness/cli/choose_variant.hpp"
#include "common/tune/files.hpp"
#include "common/tune/memo.hpp"
#include "common/tune/search.hpp"
#include "helpers.hpp"

namespace ladder::tune {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;

TEST(Memo, WorksOutOnlyWhatItNeverKnewOrHasForgotten) {
  Memo<int, int, 2> memo;
  std::vector<int> worked_out;
  for (const int question : {0, 1, 0, 1, 2, 1, 0}) {
    const auto work_out = [&] { return 10 + worked_out.emplace_back(question); };
    EXPECT_EQ(memo.get(question, work_out), 10 + question);
  }
  EXPECT_THAT(worked_out, ElementsAre(0, 1, 2, 0));
}

TEST(Search, TimesOnlyRightCandidatesAndLetsTheFinalDecide) {
  const std::vector<double> rough{1, 100, 105, 300};
  const std::vector<double> careful{1, 104, 101, 300};
  const auto reject = [](std::size_t index) { return index == 0 ? "wrong" : ""; };
  const auto time = [&](const std::vector<std::size_t>& indices, bool final) {
    EXPECT_THAT(indices, testing::Not(testing::Contains(0U)));
    std::vector<double> times;
    times.reserve(indices.size());
    for (const std::size_t index : indices) times.push_back((final ? careful : rough)[index]);
    return times;
  };
  using testing::FieldsAre;
  EXPECT_THAT(search(4, reject, time),
              ElementsAre(FieldsAre(2, "", 101, true), FieldsAre(1, "", 104, true),
                          FieldsAre(3, "", 300, false), FieldsAre(0, "wrong", 0, false)));
  EXPECT_THAT(search(1, reject, time), ElementsAre(FieldsAre(0, "wrong", 0, false)));
}

class CacheTest : public testing::Test {
 protected:
  fs::path directory = fs::path(testing::TempDir()) / ("ladder-cache-" + std::to_string(getpid()));
  std::string warnings;
  Cache cache{directory / "nested", [this](const std::string& text) { warnings += text + '\n'; }};
  Key key{"Card", "07", "v1", "fp32", {1, 2, 3}, "packed"};

  void TearDown() override { fs::remove_all(directory); }

  void write(const std::string& text) {
    fs::create_directories(cache.file().parent_path());
    std::ofstream(cache.file()) << text;
  }

  static std::string read(const fs::path& path) {
    std::ostringstream text;
    text << std::ifstream(path).rdbuf();
    return text.str();
  }

  /// Writes a valid cache with a winner for `key`, and with `note` under a key of the user's own.
  void write_with_note(const std::string& note) {
    write(
        R"({"format": 1, "entries": [{"gpu": "Card", "kernel": "07", "version": "v1", )"
        R"("type": "fp32", "shape": [1, 2, 3], "layout": "packed", "winner": "kept"}], "note": )" +
        note + "}");
  }

  /// Expects that both finding and storing warn with this cause.
  void expect_unused(const std::string& cause) {
    warnings.clear();
    EXPECT_EQ(cache.find(key), std::nullopt);
    EXPECT_THAT(std::exchange(warnings, ""), HasSubstr(cause));
    cache.store(key, "lost", 1);
    EXPECT_THAT(warnings, testing::AllOf(HasSubstr("not stored"), HasSubstr(cause)));
  }
};

TEST_F(CacheTest, FindsWhatItStoredAndMissesOnAnyOtherKey) {
  EXPECT_EQ(cache.find(key), std::nullopt);
  cache.store(key, "first", 2);
  cache.store(key, "second", 1);
  EXPECT_EQ(cache.find(key), "second");
  for (const auto field : {&Key::gpu, &Key::kernel, &Key::type, &Key::layout}) {
    Key other = key;
    other.*field = "other";
    EXPECT_EQ(cache.find(other), std::nullopt);
  }
  key.shape[2] = 4;
  EXPECT_EQ(cache.find(key), std::nullopt);
  EXPECT_EQ(warnings, "");
}

TEST_F(CacheTest, ReadsFormatOneAsAnEditorMaySaveIt) {
  write(
      "\xef\xbb\xbf{\"format\": 1,\r\n\"entries\": [{\"gpu\": \"Card\", \"kernel\": \"07\", "
      "\"version\": \"v1\", \"type\": \"fp32\", \"shape\": [1, 2, 3], \"layout\": \"packed\", "
      "\"winner\": \"stages=2\", \"time_us\": 1.5}]}\r\n");
  EXPECT_EQ(cache.find(key), "stages=2");
}

TEST_F(CacheTest, StrideAndAlignmentAreInTheKey) {
  const Chapter chapter = chapter_with(ElementType::fp32, host_gemm);
  const auto key_for = [&](const std::vector<Layout>& layouts) {
    const Testbed testbed(*chapter.forms[0].job, {"", {8, 8, 8}, {}, layouts}, test_tiling,
                          Place::host, 1);
    return tuning_key("Card", chapter, testbed);
  };
  cache.store(key_for({}), "winner", 1);
  EXPECT_EQ(cache.find(key_for({})), "winner");
  EXPECT_EQ(cache.find(key_for({{.gap = 4}})), std::nullopt);
  EXPECT_EQ(cache.find(key_for({{}, {}, {.offset = 1}})), std::nullopt);
}

TEST_F(CacheTest, AStaleEntryWarnsAndIsReplaced) {
  cache.store(key, "old", 1);
  key.version = "v2";
  EXPECT_EQ(cache.find(key), std::nullopt);
  EXPECT_THAT(warnings, HasSubstr("stale"));
  cache.store(key, "new", 1);
  EXPECT_EQ(cache.find(key), "new");
  EXPECT_THAT(read(cache.file()), testing::Not(HasSubstr("old")));
}

TEST_F(CacheTest, ADamagedFileWarnsAndIsSetAside) {
  for (const char* damage :
       {"", R"({"format": 1, "entr)", "[]", R"({"format": "1", "entries": []})",
        R"({"format": 1, "entries": [7]})", R"({"format": 1})",
        R"({"format": 1, "entries": [{"winner": "\u001b[2J"}]})"}) {
    fs::remove_all(directory);
    warnings.clear();
    write(damage);
    EXPECT_EQ(cache.find(key), std::nullopt);
    EXPECT_THAT(warnings, HasSubstr("damaged"));
    cache.store(key, "winner", 1);
    EXPECT_EQ(cache.find(key), "winner");
    EXPECT_EQ(read(cache.file().string() + ".damaged"), damage);
  }
}

TEST_F(CacheTest, ANewerFormatIsLeftUntouched) {
  const std::string newer = R"({"format": 2, "other": true})";
  write(newer);
  EXPECT_EQ(cache.find(key), std::nullopt);
  cache.store(key, "winner", 1);
  EXPECT_THAT(warnings, HasSubstr("newer version"));
  EXPECT_EQ(read(cache.file()), newer);
}

TEST_F(CacheTest, AFileNestedPastTheLimitIsLeftUntouched) {
  const auto nested = [](int depth) { return std::string(depth, '[') + std::string(depth, ']'); };
  write_with_note(nested(Cache::most_depth - 1));  // The document itself is one level.
  EXPECT_EQ(cache.find(key), "kept");
  for (const int depth : {Cache::most_depth, 20'000, 300'000}) {
    write_with_note(nested(depth));
    const std::string before = read(cache.file());
    expect_unused("nested deeper than the limit of 16");
    EXPECT_TRUE(read(cache.file()) == before);
  }
}

TEST_F(CacheTest, AFileLargerThanTheLimitIsLeftUntouched) {
  for (const std::uintmax_t size :
       {std::uintmax_t{Cache::most_bytes} + 1, std::uintmax_t{800} << 20}) {
    write_with_note("0");
    fs::resize_file(cache.file(), size);
    expect_unused("larger than the limit of 4194304 bytes");
    EXPECT_EQ(fs::file_size(cache.file()), size);
  }
}

TEST_F(CacheTest, AFileIsNeverWrittenPastTheLimit) {
  // Each of these numbers takes 2 bytes here, and 35 once it is indented.
  std::string numbers = "0";
  for (std::size_t i = 0; i < Cache::most_bytes / 34; ++i) numbers += ",0";
  const int depth = Cache::most_depth - 1;
  write_with_note(std::string(depth, '[') + numbers + std::string(depth, ']'));
  const std::string before = read(cache.file());
  cache.store(key, "lost", 1);
  EXPECT_THAT(warnings, HasSubstr("would pass the limit"));
  EXPECT_TRUE(read(cache.file()) == before);
}

TEST_F(CacheTest, AFifoInPlaceOfTheFileIsNotWaitedFor) {
  fs::create_directories(cache.file().parent_path());
  ASSERT_EQ(mkfifo(cache.file().c_str(), 0600), 0);
  expect_unused("tuning.json is not a regular file");
  EXPECT_TRUE(fs::is_fifo(cache.file()));
}

TEST_F(CacheTest, AFifoInPlaceOfTheLockOrTheDraftIsNotWaitedFor) {
  write_with_note("0");
  for (const std::string name : {"tuning.lock", "tuning.json.new"}) {
    const fs::path fifo = cache.file().parent_path() / name;
    ASSERT_EQ(mkfifo(fifo.c_str(), 0600), 0);
    cache.store(key, "lost", 1);
    EXPECT_THAT(warnings, HasSubstr(name + " is not a regular file"));
    EXPECT_EQ(cache.find(key), "kept");
    EXPECT_TRUE(fs::remove(fifo));
  }
}

TEST_F(CacheTest, ALinkInPlaceOfTheDraftIsNotWrittenThrough) {
  write_with_note("0");
  std::ofstream(directory / "mine") << "mine";
  fs::create_symlink(directory / "mine", cache.file().string() + ".new");
  cache.store(key, "lost", 1);
  EXPECT_THAT(warnings, HasSubstr("tuning.json.new"));
  EXPECT_EQ(read(directory / "mine"), "mine");
}

TEST_F(CacheTest, ALockThatIsNeverReleasedEndsTheWait) {
  fs::create_directories(directory);
  const auto lock = [&] { return FileLock(directory / "lock", std::chrono::milliseconds(10)); };
  {
    const FileLock held = lock();
    EXPECT_THAT(lock,
                testing::ThrowsMessage<std::runtime_error>(HasSubstr("does not release lock")));
  }
  EXPECT_NO_THROW(lock());
}

TEST_F(CacheTest, AReadOnlyFileWarnsAndStillAnswers) {
  cache.store(key, "kept", 1);
  fs::permissions(cache.file(), fs::perms::owner_read);
  cache.store(key, "lost", 1);
  EXPECT_THAT(warnings, HasSubstr("read-only"));
  EXPECT_EQ(cache.find(key), "kept");
}

TEST_F(CacheTest, ADirectoryThatCannotBeMadeOnlyWarns) {
  std::ofstream(directory) << "a file in the way";
  cache.store(key, "winner", 1);
  EXPECT_THAT(warnings, HasSubstr("not stored"));
  EXPECT_EQ(cache.find(key), std::nullopt);
}

TEST_F(CacheTest, ProcessesThatStoreAtOnceLoseNothing) {
  constexpr int processes = 4;
  constexpr int each = 15;
  for (int process = 0; process < processes; ++process) {
    if (fork() != 0) continue;
    for (int i = 0; i < each; ++i) {
      key.shape = {process * each + i};
      cache.store(key, "winner", 1);
    }
    _exit(0);
  }
  for (int process = 0; process < processes; ++process) wait(nullptr);
  for (int i = 0; i < processes * each; ++i) {
    key.shape = {i};
    EXPECT_EQ(cache.find(key), "winner") << i;
  }
}

TEST(CacheDirectory, FollowsItsOwnVariableThenXdgThenHome) {
  setenv("HOME", "/home/reader", 1);
  setenv("XDG_CACHE_HOME", "relative", 1);
  unsetenv("KERNEL_LADDER_CACHE_DIR");
  EXPECT_EQ(Cache::default_directory(), "/home/reader/.cache/kernel-ladder");
  setenv("XDG_CACHE_HOME", "/xdg", 1);
  EXPECT_EQ(Cache::default_directory(), "/xdg/kernel-ladder");
  setenv("KERNEL_LADDER_CACHE_DIR", "/own", 1);
  EXPECT_EQ(Cache::default_directory(), "/own");
}

}  // namespace
}  // namespace ladder::tune
