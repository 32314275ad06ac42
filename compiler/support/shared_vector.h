// A vector whose copies share all that they have in common.
//
// A walk over a program copies its variables at each branch and compares them where the paths meet. With
// plain vectors that costs variables times branches. Here the items are the leaves of a shallow tree: a copy
// takes the root, a write copies the path to its item, and a comparison skips the subtrees that are shared.
#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

namespace qc {

template <class T>
class SharedVector {
 public:
  SharedVector() = default;
  explicit SharedVector(size_t size) { resize(size); }

  size_t size() const { return size_; }

  const T& operator[](size_t index) const {
    static const T unwritten{};
    const void* node = root_.get();
    for (int level = height_; node && level > 0; --level) node = child(node, digit(index, level));
    return node ? *static_cast<const T*>(node) : unwritten;
  }

  // The reference must not be written through once the vector has been copied.
  T& operator[](size_t index) { return own<T>(link_to(index)); }

  void resize(size_t size) {
    for (; size_ > size; --size_) link_to(size_ - 1) = nullptr;
    for (size_ = size; size_ > size_t{1} << (digit_bits * height_); ++height_) {
      if (root_) root_ = std::make_shared<Branch>(Branch{root_});
    }
  }

  void push_back(T item) {
    resize(size_ + 1);
    link_to(size_ - 1) = std::make_shared<T>(std::move(item));
  }
  void pop_back() { resize(size_ - 1); }

  std::vector<T> items() const {
    std::vector<T> all;
    all.reserve(size_);
    for (size_t index = 0; index < size_; ++index) all.push_back((*this)[index]);
    return all;
  }

  // In rising order, the indices at which the two may differ. At all others they hold the very same item.
  friend std::vector<size_t> unshared_indices(SharedVector a, SharedVector b) {
    const size_t room = size_t{1} << (digit_bits * std::max(a.height_, b.height_));
    a.resize(room);
    b.resize(room);
    std::vector<size_t> indices;
    compare(a.root_.get(), b.root_.get(), a.height_, 0, indices);
    return indices;
  }

 private:
  static constexpr int digit_bits = 3;
  static constexpr size_t fanout = 1 << digit_bits;
  // To a Branch, or at level 0 to a T. Null stands for items that were never written.
  using Link = std::shared_ptr<void>;
  using Branch = std::array<Link, fanout>;

  static size_t digit(size_t index, int level) { return (index >> (digit_bits * (level - 1))) % fanout; }
  static const void* child(const void* node, size_t which) {
    return node ? (*static_cast<const Branch*>(node))[which].get() : nullptr;
  }

  template <class Node>
  static Node& own(Link& link) {
    if (!link) link = std::make_shared<Node>();
    if (link.use_count() > 1) link = std::make_shared<Node>(*static_cast<const Node*>(link.get()));
    return *static_cast<Node*>(link.get());
  }

  Link& link_to(size_t index) {
    Link* link = &root_;
    for (int level = height_; level > 0; --level) link = &own<Branch>(*link)[digit(index, level)];
    return *link;
  }

  static void compare(const void* a, const void* b, int level, size_t prefix, std::vector<size_t>& indices) {
    if (a == b) return;
    if (level == 0) return indices.push_back(prefix);
    for (size_t which = 0; which < fanout; ++which)
      compare(child(a, which), child(b, which), level - 1, prefix * fanout + which, indices);
  }

  Link root_;
  int height_ = 0;
  size_t size_ = 0;
};

}  // namespace qc
