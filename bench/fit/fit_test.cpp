#include <fmt/core.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <cmath>
#include <set>
#include <utility>

#include "bench/fit/header.hpp"
#include "bench/fit/least_squares.hpp"
#include "bench/fit/report.hpp"
#include "bench/fit/steps.hpp"
#include "bench/fit/text_files.hpp"
#include "common/core/integer.hpp"
#include "common/jobs/gemm/job.hpp"

namespace ladder::fit {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

/// A made-up model of square tiles, whose true coefficients the tests know. At these first values
/// the loads never set the pace, so the estimates have no slope in `load_ns`.
struct Toy {
  double launch_ns = 1000;
  double multiply_ns = 0.0006;
  double load_ns = 0.003;
  double store_ns = 0.4;
  double unused_ns = 7.12345;
};

constexpr Toy truth{3000, 0.00025, 0.01, 0.13};
constexpr Card toy_card{90, {{132, 132, 120, 112}}};
constexpr std::string_view toy_header = R"(struct Toy {
  double launch_ns = 1000;      ///< The launch.
  double multiply_ns = 0.0006;  ///< A product.
  double load_ns = 0.003;

  /// An element of C.
  double store_ns = 0.4;
  double unused_ns = 7.12345;  ///< Nothing.
};
)";

std::vector<Candidate> toy_candidates(const Product& product, const Card& card) {
  std::vector<Candidate> all;
  for (int tile = 32; tile <= 256; tile += 32) {
    const int tiles = ceil_div(product.m, tile) * ceil_div(product.n, tile);
    const int waves = ceil_div(tiles, card.machine.usable_sms(1));
    const auto estimate = [=](const Values& values) {
      const auto toy = coefficients_from<Toy>(values);
      const double step = std::max(toy.multiply_ns * tile * tile, toy.load_ns * 2 * tile);
      return (toy.launch_ns + waves * (product.k * step + toy.store_ns * tile * tile)) / 1000;
    };
    all.push_back({{fmt::format("tile={}", tile), {}}, estimate});
  }
  all.push_back({{"never", {}}, [](const Values&) { return HUGE_VAL; }});
  return all;
}

const Model toy{.name = "toy",
                .header = "coefficients.hpp",
                .compiled = values_of(Toy{}),
                .needs = {75},
                .draw = [](Random& random) { return draw_product(random, {1, 1, 4, 1}); },
                .job = [](const Product&) -> const Job& { return gemm_job(ElementType::bf16); },
                .machine = [] { return toy_card.machine; },
                .candidates = toy_candidates};

/// The true times of 120 shapes, with noise of up to 1%. One time in 30 is three times too long.
Data toy_data() {
  Data data{std::string(reference_gpu), {}};
  Random random(1);
  while (data.trials.size() < 120) {
    Trial trial{toy_card, draw_new_product(toy, data, random), {}};
    for (const Candidate& one : toy_candidates(trial.product, toy_card)) {
      const double noise = (0.99 + 0.02 * random.fraction()) * (random.one_in(30) ? 3 : 1);
      const double time_us = noise * one.estimate_us(values_of(truth));
      if (std::isfinite(time_us)) trial.timings.push_back({one.kernel.name, time_us});
    }
    data.trials.push_back(trial);
  }
  return data;
}

void expect_the_truth(const Values& found) {
  const Values wanted = values_of(truth);
  for (std::size_t i = 0; i < 4; ++i) EXPECT_NEAR(found[i] / wanted[i], 1, 0.03) << i;
  EXPECT_EQ(found[4], wanted[4]);
}

TEST(Fit, RecoversKnownCoefficientsDespiteOutliersAndLeavesAnUnusedOneAlone) {
  expect_the_truth(fit_coefficients(contests_of(toy, toy_data()), toy.compiled));
}

TEST(Fit, SeesNeitherHeldOutShapesNorVariantsThatAreNoCandidates) {
  Data data = toy_data();
  const Values before = fit_coefficients(contests_of(toy, data), toy.compiled);
  for (std::size_t i = 0; i < data.trials.size(); ++i) {
    std::vector<Timing>& timings = data.trials[i].timings;
    if (i % 4 == 3) timings[0].time_us /= 10;
    timings.insert(timings.end(),
                   {{"gone", 0.1}, {"never", 0.1}, {std::string(baseline_name), 0.1}});
  }
  EXPECT_EQ(fit_coefficients(contests_of(toy, data), toy.compiled), before);
}

Candidate fixed(const std::string& name, double estimate_us) {
  return {{name, {}}, [=](const Values&) { return estimate_us; }};
}

TEST(Report, ScoresTheChoiceAgainstTheBestVariantTimed) {
  const std::vector<Contest> contests{
      {{1, 2, 3}, true, {{fixed("a", 15), 10}, {fixed("b", 12), 12}}, {fixed("c", 13)}, 24},
      {{4, 5, 6}, true, {{fixed("a", 20), 20}, {fixed("b", 33), 30}}, {fixed("c", 19)}, 10},
      {{7, 8, 9}, false, {{fixed("a", 9), 1}, {fixed("b", 1), 9}}}};
  const Score found = score(contests, {}, true);
  EXPECT_EQ(summary_row("toy", "GPU", found), "toy,2,4,0.150,0.100,0.200,1,GPU\n");
  EXPECT_NEAR(found.choice_ratio, 1, 1e-12);
  EXPECT_NEAR(found.best_ratio, std::sqrt(1.2), 1e-12);
  EXPECT_THAT(report(contests, {}, 1),
              HasSubstr("choice 12.0 (est 12.0) b | best 10.0 (est 15.0) a\n"));
}

TEST(Measure, TimesTheBestAndEachFamilyAndSomeOthersButNoHopelessCandidate) {
  const std::vector<Candidate> all{fixed("a4", 13),       fixed("a2", 11), fixed("never", HUGE_VAL),
                                   fixed("b1", 20),       fixed("a1", 10), fixed("a3", 12),
                                   fixed("hopeless", 1e4)};
  Random random(1);
  std::set<std::string> lists;
  for (int draw = 0; draw < 30; ++draw) {
    std::string names;
    for (const Kernel& one : shortlist(all, {}, {.best = 2, .others = 1}, random)) {
      names += one.name;
    }
    lists.insert(names);
  }
  EXPECT_THAT(lists, ElementsAre("a1a2b1a3", "a1a2b1a4"));
  EXPECT_EQ(shortlist(all, {}, {}, random).size(), 5U);
}

TEST(Measure, DrawsNoShapeOfASuiteNorOneThatItHas) {
  Model model = toy;
  model.draw = [](Random& random) { return Product{4094 + random.size(1, 3), 4096, 4096}; };
  const Data data{"GPU", {{toy_card, {4095, 4096, 4096}, {}}}};
  Random random(1);
  for (int draw = 0; draw < 20; ++draw) EXPECT_EQ(draw_new_product(model, data, random).m, 4097);
}

TEST(Data, SurvivesItsFile) {
  const Data data{"A GPU, rev. 2",
                  {{toy_card, {1, 2, 3}, {{"a, b=1", 1.25}, {"c", 1234.5}}},
                   {toy_card, {4, 5, 6, true}, {{"c", 2}}},
                   {{80, {{108}}}, {7, 8, 9}, {}}}};
  EXPECT_EQ(parse_csv(to_csv(data)), data);
  EXPECT_EQ(file_name(data.gpu, "toy"), "a-gpu-rev-2-toy.csv");
}

TEST(Data, ABadLineIsNamed) {
  const std::string good = to_csv({"GPU", {{toy_card, {1, 2, 3}, {{"a", 1}}}}});
  const std::pair<std::string, std::string> cases[]{
      {"", "it has no shapes"},
      {"m,n,k\n", "line 1: expected gpu,NAME"},
      {"gpu,G\nshape,1,2,3,nk\n", "line 2: a shape must come after a machine"},
      {"gpu,G\n1.5,a\n", "line 2: a time must come after a shape"},
      {good + "machine,architecture=90\n", "line 5: expected sms_by_cluster[0]="},
      {good + "shape,1,0,3,nk\n", "line 5: expected a positive size, not '0'"},
      {good + "shape,1,2,3\n", "line 5: a shape must end with nk or kn"},
      {good + "-1,a\n", "line 5: expected machine, shape or a positive time, not '-1'"},
      {good + "inf,a\n", "not 'inf'"},
      {good + "1.5\n", "line 5: a variant's name must follow the time"}};
  for (const auto& one : cases) {
    EXPECT_THAT([&] { parse_csv(one.first); },
                ThrowsMessage<std::runtime_error>(HasSubstr(one.second)));
  }
}

TEST(Header, OnlyTheChangedNumbersAreRewrittenAndTheirCommentsStayAligned) {
  const Header header(std::string(toy_header), 5);
  EXPECT_EQ(header.values(), toy.compiled);
  EXPECT_EQ(header.with_values(toy.compiled), toy_header);
  EXPECT_EQ(header.with_values({19234.5, 0.5, 0.003, 0.123456, 7.12345}), R"(struct Toy {
  double launch_ns = 19230;  ///< The launch.
  double multiply_ns = 0.5;  ///< A product.
  double load_ns = 0.003;

  /// An element of C.
  double store_ns = 0.1235;
  double unused_ns = 7.12345;  ///< Nothing.
};
)");
}

TEST(Header, MustMatchTheProgramAndHoldPositiveNumbers) {
  EXPECT_THAT([] { Header(std::string(toy_header), 4); },
              ThrowsMessage<std::runtime_error>(HasSubstr("built with 4 coefficients")));
  for (const char* line : {"double x = 0;", "double x = 2 * 3;", "double x = y;"}) {
    EXPECT_THAT([&] { Header(line, 1); },
                ThrowsMessage<std::runtime_error>(HasSubstr("x must be a positive number")));
  }
}

std::string text_of(const std::filesystem::path& file) { return tune::read_file(file, 1 << 20); }

TEST(Steps, ARefitRewritesTheHeaderAndTheSummaryUnlessTheDataAreBad) {
  const std::filesystem::path root = fmt::format("{}/fit-{}", testing::TempDir(), getpid());
  const std::filesystem::path file = root / data_folder / file_name(reference_gpu, toy.name);
  const auto refit = [&] { take_steps({.refit = true, .root = root}, {toy}); };
  save_file(root / toy.header, toy_header);
  EXPECT_THAT(refit, ThrowsMessage<Error>(HasSubstr("there are no times to fit")));
  save_file(file, to_csv(toy_data()) + "oops\n");
  EXPECT_THAT(refit, ThrowsMessage<Error>(HasSubstr("hbm3-toy.csv: line 1083: expected")));
  EXPECT_EQ(text_of(root / toy.header), toy_header);

  save_file(file, to_csv(toy_data()));
  refit();
  expect_the_truth(load_header(toy, root).values());
  EXPECT_THAT(text_of(root / data_folder / summary_file), HasSubstr("\ntoy,30,240,"));
  std::filesystem::remove_all(root);
}

TEST(Steps, ModelsThatShareAHeaderAreFittedTogether) {
  const std::filesystem::path root = fmt::format("{}/fit-{}", testing::TempDir(), getpid());
  Model twin = toy;
  twin.name = "twin";
  Data too_little = toy_data();
  too_little.trials.resize(1);
  too_little.trials[0].timings.resize(1);
  save_file(root / toy.header, toy_header);
  save_file(root / data_folder / file_name(reference_gpu, toy.name), to_csv(toy_data()));
  save_file(root / data_folder / file_name(reference_gpu, twin.name), to_csv(too_little));
  take_steps({.refit = true, .models = {"twin"}, .root = root}, {toy, twin});
  expect_the_truth(load_header(twin, root).values());
  std::filesystem::remove_all(root);
}

TEST(Steps, OtherGpusSetOnlyTheCoefficientsThatTheFirstDoesNotDependOn) {
  // This model's last coefficient is a delay that only a GPU with 100 SMs has. That GPU's times
  // are 10% longer too, which must change none of the others.
  Model model = toy;
  model.candidates = [](const Product& product, const Card& card) {
    std::vector<Candidate> all = toy_candidates(product, toy_card);
    for (Candidate& one : all) {
      one.estimate_us = [plain = one.estimate_us, card](const Values& values) {
        return plain(values) + (card.machine.usable_sms(1) == 100 ? values[4] : 0);
      };
    }
    return all;
  };
  Data other = toy_data();
  other.gpu = "Other";
  for (Trial& trial : other.trials) {
    trial.card.machine.sms_by_cluster[0] = 100;
    for (Timing& timing : trial.timings) timing.time_us = 1.1 * timing.time_us + 1000;
  }
  const std::filesystem::path root = fmt::format("{}/fit-{}", testing::TempDir(), getpid());
  save_file(root / toy.header, toy_header);
  save_file(root / data_folder / file_name(reference_gpu, toy.name), to_csv(toy_data()));
  save_file(root / data_folder / file_name(other.gpu, toy.name), to_csv(other));
  take_steps({.refit = true, .root = root}, {model});
  Values found = load_header(model, root).values();
  EXPECT_NEAR(std::exchange(found[4], truth.unused_ns), 1000, 100);
  expect_the_truth(found);
  std::filesystem::remove_all(root);
}

TEST(Committed, CoefficientsChooseWellAtTheHeldOutShapes) {
  const std::filesystem::path root = LADDER_ROOT;
  if (!std::filesystem::exists(root / data_folder)) GTEST_SKIP() << "no times are recorded";
  for (const Model& model : models()) {
    SCOPED_TRACE(model.name);
    ASSERT_EQ(load_header(model, root).values(), model.compiled);
    const Data data = load_data(root / data_folder / file_name(reference_gpu, model.name));
    const Score held_out = score(contests_of(model, data), model.compiled, true);
    EXPECT_GE(held_out.shapes, 10);
    EXPECT_LT(held_out.time_error, 0.15);
    EXPECT_LT(held_out.mean_loss, 0.04);
    EXPECT_LT(held_out.untimed_choices, held_out.shapes / 4.0);
  }
}

}  // namespace
}  // namespace ladder::fit
