/** The real time, plus what a test has moved it by. */
export class TestClock {
  private ahead = 0;

  now() {
    return Date.now() + this.ahead;
  }

  advance(milliseconds: number) {
    this.ahead += milliseconds;
  }
}
