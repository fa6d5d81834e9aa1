// Bugs in C++: the first byte of standard input chooses one.
#include <cstdio>
#include <vector>

namespace shapes {

template <class Item> struct Box {
    Item *item = nullptr;
    Item operator()(int scale) const { return *item * scale; } // NOLINT
};

namespace {
struct Table {
    std::vector<int> cells;
    int lookup(unsigned index) const { return cells.at(index); }
};
} // namespace

} // namespace shapes

int main() {
    int choice = std::getchar();
    if (choice == 'b') return shapes::Box<int>()(choice);
    if (choice == 't') return shapes::Table().lookup(3);
}
