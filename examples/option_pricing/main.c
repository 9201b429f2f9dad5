/* Prices three options by Monte Carlo, and compares each with its closed form. The Asian one pays
 * on the geometric mean of the price at twelve dates.
 *
 *   option_pricing [PATHS] */
#include "../example.h"
#include "paths.kernel.h"

enum { BATCH = 1 << 22 };

static const struct market market = {
    .spot = 100, .strike = 105, .rate = 0.05f, .volatility = 0.25f, .years = 1};

static double normal_cdf(double x) { return erfc(-x / sqrt(2)) / 2; }

/* The mean payoff where log(price / spot) is normal. `side` is 1 for a call and -1 for a put. */
static double mean_payoff(double side, double mean, double variance) {
  const double deviation = sqrt(variance),
               d = (log((double)market.spot / market.strike) + mean) / deviation;
  return side * (market.spot * exp(mean + variance / 2) * normal_cdf(side * (d + deviation)) -
                 market.strike * normal_cdf(side * d));
}

static double closed_form(int option) {
  const double variance = (double)market.volatility * market.volatility * market.years,
               mean = (double)market.rate * market.years - variance / 2, n = DATES;
  if (option != ASIAN_CALL) return mean_payoff(option == CALL ? 1 : -1, mean, variance);
  return mean_payoff(1, mean * (n + 1) / (2 * n), variance * (n + 1) * (2 * n + 1) / (6 * n * n));
}

int main(int argc, char **argv) {
  if (argc > 2) fail("usage: option_pricing [PATHS]");
  const size_t paths = argc > 1 ? parse_count("PATHS", argv[1], 1000, 100000000000) : 500000;
  ccu_device device = open_device();
  const ccu_stream stream = ccu_device_stream(device);
  ccu_slice_double2 sums;
  ccu_launch launch;
  must(ccu_alloc(stream, &sums, OPTIONS) ||
       ccu_kernel_suggest(device, ccu_kernel_of(simulate_launch), 0, &launch));

  double2 totals[OPTIONS] = {0};
  for (size_t done = 0; done < paths; done += BATCH) {
    progress("path", done, paths);
    const size_t count = paths - done < BATCH ? paths - done : BATCH;
    must(simulate_launch(stream, launch, market, done, count, sums) ||
         ccu_download(stream, totals, sums, OPTIONS));
  }

  printf("%zu paths; each price may be four standard errors off\n", paths);
  const char *names[OPTIONS] = {"European call", "European put", "Asian call"};
  const double n = (double)paths, discount = exp(-(double)market.rate * market.years);
  for (int option = 0; option < OPTIONS; option++) {
    const double mean = totals[option].x / n,
                 error = sqrt((totals[option].y / n - mean * mean) / n);
    expect_near(names[option], discount * mean, discount * closed_form(option),
                4 * discount * error);
  }
  return finish(&device);
}
