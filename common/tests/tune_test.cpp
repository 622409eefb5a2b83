#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "common/harness/cli/choose_variant.hpp"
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
        R"({"format": 1, "entries": [7]})"}) {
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
