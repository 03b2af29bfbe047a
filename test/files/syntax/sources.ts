/** One small file in each language, with the constructs that an outline most easily gets wrong. */
export const SOURCES: Record<string, string> = {
  "cart.ts": `import { x } from "y";
// 🛒 Not a doc comment.

/** A cart. */
@Component({ a: 1 })
export class Cart<T> extends Base {
  #items: T[] = [];
  /** Sums. */
  @memo()
  total(
    tax: number,
  ): number {
    const local = 1;
    return local;
  }
  onClick = () => {};
}
export function pick(a: string): void;
export function pick(a: unknown) {}
export const double = (n: number) => n * 2;
const a = 1, b = 2;
export interface Priced { price(): number }
namespace Shop { export type Id = string; }
export default { mounted() {} };
`,
  "cart.test.jsx": `describe("carts", () => {
  it("adds", () => { const x = <a />; });
});
Cart.prototype.clear = function () {};
module.exports = { run: async () => {}, size: 1 };
`,
  "cart.py": `LIMIT = 3

class Cart(Base):
    # Sums.
    @property
    def total(self) -> int:
        """Doc."""
        local = 1
        def inner(): pass
        return local

if WINDOWS:
    async def fetch(url):
        # First.
        pass
`,
  "Cart.java": `package shop;
public class Cart {
  private int size = 0;
  Cart() {}
  /** Sums. */
  @Override
  public int total() { return 0; }
  int total(int tax) { return tax; }
  enum State { OPEN; void next() {} }
  record Line(int n) {}
}
`,
  "cart.go": `package shop

const (
	Limit = 3
)

type Cart[T any] struct {
	items []T
}

type Priced interface {
	Price() int
}

// Sums.
func (c *Cart[T]) Total() int {
	return 0
}
`,
  "cart.rs": `//! The shop.
#[derive(Debug)]
pub struct Cart<T> { items: Vec<T> }

impl<T> Cart<T> {
    /// Sums.
    #[inline]
    pub fn total(&self) -> u32 { 0 }
}
mod tests { fn adds() {} }
`,
  "cart.c": `#define LIMIT 3
typedef struct { int size; } cart;
struct line { int n; };
int (*hook)(int);
void clear(cart *new);
#ifdef SUMS
/* Sums. */
static int *total(cart *class) { int local; return 0; }
#endif
`,
  "cart.cpp": `namespace shop {
template <typename T>
class Cart {
 public:
  Cart();
  bool operator<(const Cart& other) const { return true; }
  int size;
};
// Sums.
template <typename T>
int& Cart<T>::total() { return size; }
}
`,
  "Cart.cs": `namespace Shop {
  public class Cart {
    private int size = 0;
    public string Name { get; set; }
    public Cart() {}
    /// <summary>Sums.</summary>
    [Pure]
    public int Total() => 0;
  }
}
`,
  "cart.rb": `module Shop
  class Cart < Base
    # Sums.
    def total(tax = 0)
      tax
    end
    LIMIT = 3
    def self.build; end
    private def secret; end
  end
end
`,
  "cart.php": `<?php
namespace Shop;
class Cart {
  const LIMIT = 3;
  private int $size = 0;
  /** Sums. */
  #[Pure]
  public function total(): int { return 0; }
}
function helper() {}
`,
  "Cart.groovy": `class Cart extends Base {
  String brace = "}" // }
  /** Sums. */
  @Override
  int total(int tax,
            int tip) {
    for (int i = 0; i < size(); i++) { items.each { println it } }
    if (tax) { return 1 }
  }
  def "adds an item"() { }
}
pipeline {
  stage('Build') { sh '''{''' }
}
`,
  "cart.json": `{
  "name": "cart",
  "scripts": { "test:unit": "vitest" },
  "lines": [{ "n": 1 }, 2]
}
`,
  "cart.yaml": `on: push
jobs:
  build:
    steps:
      - run: |
          make
      - uses: x

# About empty.
empty:
`,
};
