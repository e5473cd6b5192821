#pragma once

#include <barecuda/tuning_store.hpp>

#include <algorithm>
#include <map>
#include <mutex>
#include <optional>
#include <tuple>

#include "base/fail.hpp"
#include "core/core.hpp"
#include "math/epilogue.hpp"
#include "math/lru.hpp"
#include "math/plan.hpp"

namespace barecuda::detail {

/// What differs between the two planners; see matmul.cpp and conv.cpp.
template <class Spec>
struct Operation;

template <class Spec>
class Planner {
  using Op = Operation<Spec>;
  using Problem = decltype(resolve(std::declval<Spec>()));
  using Key = std::tuple<Engine, Problem, std::uint64_t>;  // The last is the store's revision.
  using Cache = Lru<Key, PlannedRoutine>;
  static constexpr std::size_t cached_plans = 512;
  static constexpr std::size_t kept_misses = 4096;

 public:
  explicit Planner(const Gpu& gpu, std::optional<TuningStore> store = {})
      : gpu_(gpu), store_(std::move(store)) {}

  [[nodiscard]] const Gpu& gpu() const noexcept { return gpu_; }

  /// By the fixed rule, through the cache that the `Gpu` keeps.
  static Plan by_rule(const Gpu& gpu, const Spec& spec) {
    struct Shared : Slot {
      Cache cache{cached_plans};
    };
    const Request request(gpu, spec);
    Cache& cache = state_of(gpu).template slot<Shared>().cache;
    return request.bind(cache.get({request.engine, request.problem, 0}, [&] { return request.by_rule(); }));
  }

  std::shared_ptr<const Plan> plan(const Spec& spec) {
    if (!store_) return std::make_shared<Plan>(by_rule(gpu_, spec));
    const Request request(gpu_, spec);
    if (request.trivial()) return std::make_shared<Plan>(by_rule(gpu_, spec));
    const Key key{request.engine, request.problem, store_->revision()};
    return std::make_shared<Plan>(request.bind(tuned_.get(key, [&] { return consult_store(request); })));
  }

  [[nodiscard]] std::shared_ptr<const Plan> plan(const Spec& spec, std::string_view config) const {
    const Request request(gpu_, spec);
    return std::make_shared<Plan>(
        request.bind(request.adopt(request.build(config), PlanSource::caller, "asked for by name")));
  }

  [[nodiscard]] std::vector<std::string> candidates(const Spec& spec) const {
    const Request request(gpu_, spec);
    if (request.trivial()) return {request.choose()->info().config};
    return Op::engine(request.engine).candidates(gpu_, request.widest());
  }

  [[nodiscard]] std::vector<Spec> misses() const {
    const std::scoped_lock lock(mutex_);
    std::vector<Spec> specs;
    specs.reserve(misses_.size());
    for (const auto& [key, spec] : misses_) specs.push_back(spec);
    return specs;
  }

  static TuningKey key_of(const Gpu& gpu, const Spec& spec) { return Request(gpu, spec).key(); }

  static Engine allowed_engine(const Gpu& gpu, std::optional<Engine> asked) {
    const Profile& profile = gpu.profile();
    const Engine engine = asked.value_or(profile.engine);
    if (engine == Engine::vendor && !profile.allows(Op::library)) {
      fail(ErrorKind::forbidden, "the vendor engine's ", Op::name, " needs ", Op::library,
           ", which the profile of ", profile.consumer,
           " does not allow; use Engine::builtin, or add it to the profile's libraries");
    }
    return engine;
  }

 private:
  struct Request {
    Request(const Gpu& device, const Spec& given)
        : gpu(device),
          spec(given),
          problem(resolve(given)),
          forms(forms_of(given)),
          engine(allowed_engine(device, given.engine)) {
      state_of(gpu).context.require_usable();
    }

    /// With nothing to write, or nothing to sum, no engine is involved.
    [[nodiscard]] bool trivial() const { return forms.out.span() == 0 || forms.input.span() == 0; }
    /// What a choice is made for: the problem itself, or the top of its pinned range.
    [[nodiscard]] Problem widest() const { return resolve(Op::widest(spec)); }
    [[nodiscard]] Plan bind(std::shared_ptr<const PlannedRoutine> choice) const {
      return {gpu, forms, std::move(choice)};
    }

    [[nodiscard]] std::shared_ptr<const PlannedRoutine> adopt(RoutinePtr routine, PlanSource source,
                                                              std::string reason) const {
      Ledger::note(state_of(gpu), Ledger::List::plans,
                   {cat(Op::name, '/', engine, ' ', problem, " rows=", Op::rows(problem).second),
                    routine->info().config});
      return std::make_shared<PlannedRoutine>(std::move(routine), engine, source, std::move(reason));
    }

    [[nodiscard]] RoutinePtr choose() const {
      if (forms.out.span() == 0) return empty_routine();
      if (trivial()) return sumless_routine(gpu, epilogue_layout(problem), problem.arithmetic);
      const Problem top = widest();
      const RoutinePtr routine = Op::engine(engine).choose(gpu, top);
      return top == problem ? routine : Op::engine(engine).build(gpu, problem, routine->info().config);
    }

    /// `remark` follows the rule's own reason.
    [[nodiscard]] std::shared_ptr<const PlannedRoutine> by_rule(std::string_view remark = {}) const {
      const RoutinePtr routine = choose();
      const std::string reason =
          trivial() || widest() == problem
              ? routine->info().reason
              : cat("its choice for ", Op::rows(widest()).second, " rows, the top of the pinned range");
      return adopt(routine, PlanSource::rule, cat(reason, remark));
    }

    [[nodiscard]] RoutinePtr build(std::string_view config) const {
      if (trivial()) return choose();
      // Judged at the top of a pinned range first, so that every m in it takes or refuses a record alike.
      const Problem top = widest();
      const RoutinePtr routine = Op::engine(engine).build(gpu, top, config);
      return top == problem ? routine : Op::engine(engine).build(gpu, problem, config);
    }

    [[nodiscard]] TuningKey key() const {
      const Problem top = widest();
      TuningKey key =
          TuningKey::of(gpu, cat(Op::name, '/', engine), to_string(top) + Op::variant(engine, top),
                        std::string(precision_name(top.arithmetic)));
      std::tie(key.min_rows, key.max_rows) = Op::rows(top);
      if (trivial()) return key;
      for (Dependency& dependency : Op::engine(engine).dependencies(gpu, top)) {
        key.dependencies[dependency.name] = std::move(dependency.version);
      }
      return key;
    }

    const Gpu& gpu;
    const Spec& spec;
    const Problem problem;
    const Forms forms;
    const Engine engine;
  };

  std::shared_ptr<const PlannedRoutine> consult_store(const Request& request) {
    RoutinePtr routine;
    std::string objection;
    const auto builds = [&](const std::string& config) {
      try {
        routine = request.build(config);
        return true;
      } catch (const Error& error) {
        if (error.kind() != ErrorKind::unsupported) throw;
        objection = cat(" (", error.what(), ')');
        return false;
      }
    };
    TuningKey wanted = request.key();
    TuningLookup lookup = store_->find(wanted, builds);
    // Release 0.1 kept one record for all the variants of a problem.
    if (std::string shared = to_string(request.widest()); !lookup.record && shared != wanted.problem) {
      wanted.problem = std::move(shared);
      if (TuningLookup older = store_->find(wanted, builds); older.record) lookup = std::move(older);
    }
    const std::pair key(request.engine, request.widest());
    if (lookup.record) {
      const std::scoped_lock lock(mutex_);
      misses_.erase(key);
      return request.adopt(routine, PlanSource::store, lookup.reason);
    }
    auto choice = request.by_rule(cat("; not tuned: ", lookup.reason, objection));
    const std::scoped_lock lock(mutex_);
    if (misses_.size() < kept_misses) misses_.emplace(key, Op::widest(request.spec));
    return choice;
  }

  const Gpu gpu_;
  const std::optional<TuningStore> store_;
  Cache tuned_{cached_plans};
  mutable CacheLock mutex_;
  std::map<std::pair<Engine, Problem>, Spec> misses_;
};

}  // namespace barecuda::detail
