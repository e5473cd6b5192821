#pragma once

#include <atomic>
#include <memory>

#include "base/os/lifetime.hpp"

namespace barecuda::detail::os {

/// It has no destructor, so that it outlives every global. Any thread may push, but only one pops.
class HookStack {
 public:
  void push(Hook hook) {
    auto* node = new Node{hook, top_};
    while (!top_.compare_exchange_weak(node->next, node)) continue;
  }

  /// Null if there is none.
  Hook pop() noexcept {
    Node* node = top_;
    while (node != nullptr && !top_.compare_exchange_weak(node, node->next)) continue;
    const std::unique_ptr<Node> taken(node);
    return taken ? taken->hook : nullptr;
  }

 private:
  struct Node {
    Hook hook;
    Node* next;
  };
  std::atomic<Node*> top_ = nullptr;
};

}  // namespace barecuda::detail::os
