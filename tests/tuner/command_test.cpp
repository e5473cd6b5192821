#include <barecuda/tuning_store.hpp>

#include "base/file.hpp"
#include "cli/shapes.hpp"
#include "support/check.hpp"
#include "support/paths.hpp"

using namespace barecuda;

namespace {

constexpr std::string_view two_shapes = R"({
  "gemm": {"columns": ["k", "M", "n"], "rows": [[32, 4, 16]]},
  "conv": {"columns": ["c", "w", "k", "s", "pad_w"], "rows": [[8, 20, 8, 3, 1]]}})";

cli::ShapeList gemm_table(const std::string& columns, const std::string& rows) {
  return cli::parse_shapes(R"({"gemm": {"columns": [)" + columns + R"(], "rows": [)" + rows + "]}}",
                           "shapes.json");
}

}  // namespace

TEST_CASE("shape columns come in any order, and optional ones have defaults") {
  const cli::ShapeList list = cli::parse_shapes(two_shapes, "shapes.json");
  CHECK(Shape{list.gemm.at(0).m, list.gemm[0].n, list.gemm[0].k} == Shape{4, 16, 32});
  CHECK(list.conv.at(0).output_shape() == Shape{1, 8, 1, 20});
}

TEST_CASE("sizes may come as spreadsheets export them, but nothing is guessed") {
  const std::string columns = R"("m", "n", "k")";
  const Matmul spec = gemm_table(columns, R"(["4", " 16 ", 32.0])").gemm.at(0);
  CHECK(Shape{spec.m, spec.n, spec.k} == Shape{4, 16, 32});
  for (const std::string cell : {"1,024", "1.024", "4k", ""}) {
    CHECK_REFUSED(gemm_table(columns, "[1, 1, \"" + cell + "\"]"), invalid_file, "rows[0][2]",
                  "a whole number");
  }
}

TEST_CASE("a bad shape list is refused with its place") {
  const std::string columns = R"("m", "n", "k")";
  CHECK_REFUSED(gemm_table(columns, "[1, 2, 3], [1, 2]"), invalid_file, "shapes.json", "gemm.rows[1]",
                "3 numbers");
  CHECK_REFUSED(gemm_table(columns, "[1, 0, 3]"), invalid_file, "rows[0][1]", "outside the range");
  CHECK_REFUSED(gemm_table(columns, ""), invalid_file, "no shapes");
  CHECK_REFUSED(gemm_table(R"("m", "n")", ""), invalid_file, "'k' is missing");
  CHECK_REFUSED(gemm_table(R"("m", "m")", ""), invalid_file, "twice");
  CHECK_REFUSED(
      cli::parse_shapes(R"({"conv": {"columns": ["c", "w", "k", "s"], "rows": [[1, 2, 1, 3]]}})", ""),
      invalid_file, "larger than the padded image");
}

TEST_CASE("tune run, list and prune" * test::simulator_only()) {
  const test::TempDir folder;
  const std::string store = (folder.path() / "tuning.json").string();
  const std::vector<std::string> run{"tune",
                                     "run",
                                     "--simulate",
                                     "--profile",
                                     "with-libraries",
                                     "--store",
                                     store,
                                     "--shapes",
                                     folder.write("shapes.json", two_shapes).string()};
  const test::Outcome first = test::run_cli(run);
  CHECK_EQ(first.status, 0);
  CHECK(first.says("(simulator)"));
  CHECK(first.says("0 reused"));
  CHECK(test::run_cli(run).says("2 reused"));

  TuningRecord old = TuningStore::open(store).records().at(0);
  old.key.driver = {550, 54};
  old.saved -= std::chrono::days(10);
  TuningRecord elsewhere = old;
  elsewhere.key.gpu = "Another GPU";
  TuningStore::open(store).save(std::vector{old, elsewhere});
  CHECK(test::run_cli({"tune", "list", "--store", store}).says("4 records"));
  CHECK(test::run_cli({"tune", "list", "--store", store, "--json"}).says(R"("driver": "550.54")"));
  CHECK(test::run_cli({"tune", "prune", "--store", store, "--older-than", "9", "--dry-run"})
            .says("2 records would"));
  CHECK(test::run_cli({"tune", "prune", "--store", store, "--simulate"}).says("1 record removed"));
  CHECK(test::run_cli({"tune", "prune", "--store", store, "--release", "550.54"}).says("Another GPU"));
  CHECK_EQ(test::run_cli({"tune", "prune", "--store", store, "--release", "new"}).status, 2);
  CHECK(test::run_cli(run).says("2 reused"));
}

TEST_CASE("a damaged store exits 1, is named, and is left alone" * test::simulator_only()) {
  const test::TempDir folder;
  const std::string store = folder.write("tuning.json", R"({"format": 1, "gro)").string();
  const std::string shapes = folder.write("shapes.json", two_shapes).string();
  for (const test::Outcome& outcome :
       {test::run_cli({"tune", "list", "--store", store}), test::run_cli({"tune", "prune", "--store", store}),
        test::run_cli({"tune", "run", "--store", store, "--shapes", shapes})}) {
    CHECK_EQ(outcome.status, 1);
    CHECK(outcome.says("damaged: " + store));
  }
  CHECK_EQ(detail::read_file(store), R"({"format": 1, "gro)");
}
