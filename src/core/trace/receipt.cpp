#include <barecuda/receipt.hpp>

#include "base/json.hpp"
#include "base/sha256.hpp"
#include "base/text.hpp"
#include "core/device/internals.hpp"
#include "core/trace/ledger.hpp"

namespace barecuda {
namespace {

using detail::Json;
using detail::Ledger;

Json ledger_json(const std::set<Ledger::Entry>& entries, const char* subject, const char* choice,
                 bool with_names) {
  Json::Array list;
  for (const Ledger::Entry& entry : entries) {
    Json::Object fields{{subject, entry.subject}, {choice, entry.choice}};
    if (with_names && !entry.source.empty()) fields.emplace_back("source", entry.source);
    list.emplace_back(std::move(fields));
  }
  return list;
}

Json::Object receipt_json(const Gpu& gpu, const Ledger::Contents& contents, bool with_names) {
  const auto& [libraries, artifacts, plans] = contents.lists;
  const DeviceInfo& device = gpu.info();
  Json::Object driver{{"release", to_string(gpu.driver().release)}, {"cuda", to_string(gpu.driver().cuda)}};
  Json::Object profile{{"engine", to_string(gpu.profile().engine)}};
  if (with_names) {
    driver.emplace_back("path", detail::path_text(gpu.driver().path));
    profile.emplace_back("consumer", gpu.profile().consumer);
  }
  return {{"barecuda", version()},
          {"provider", gpu.driver().provider},
          {"device", Json::Object{{"name", device.name},
                                  {"capability", to_string(device.capability)},
                                  {"sm_count", device.sm_count}}},
          {"driver", std::move(driver)},
          {"profile", std::move(profile)},
          {"libraries", ledger_json(libraries, "name", "version", with_names)},
          {"artifacts", ledger_json(artifacts, "sha256", "image", with_names)},
          {"plans", ledger_json(plans, "problem", "config", with_names)},
          {"complete", contents.complete}};
}

}  // namespace

Receipt Receipt::of(const Gpu& gpu) {
  const Ledger::Contents contents = Ledger::read(detail::state_of(gpu));
  const std::string fingerprint = detail::sha256(Json(receipt_json(gpu, contents, false)).dump(0));
  Json::Object whole = receipt_json(gpu, contents, true);
  whole.emplace_back("fingerprint", fingerprint);
  return {Json(std::move(whole)).dump(2) + '\n', fingerprint};
}

}  // namespace barecuda
