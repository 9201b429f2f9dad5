#ifndef MARKET_H
#define MARKET_H

enum { DATES = 12 }; /* evenly spaced, the last at expiry */
enum { CALL, PUT, ASIAN_CALL, OPTIONS };

struct market {
  float spot, strike, rate, volatility, years;
};

#endif
