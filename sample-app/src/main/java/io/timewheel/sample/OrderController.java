package io.timewheel.sample;

import java.net.URI;
import java.time.Duration;
import org.springframework.format.annotation.DurationFormat;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

/** Places, pays and shows orders. */
@RestController
@RequestMapping("/orders")
class OrderController {
  private static final Duration LONGEST = Duration.ofDays(365);

  private final Orders orders;

  OrderController(Orders orders) {
    this.orders = orders;
  }

  @PostMapping
  ResponseEntity<Order> place(
      @RequestParam(defaultValue = "15m") @DurationFormat(style = DurationFormat.Style.SIMPLE)
          Duration expiresIn) {
    if (expiresIn.isNegative() || expiresIn.isZero() || expiresIn.compareTo(LONGEST) > 0) {
      throw new ResponseStatusException(
          HttpStatus.BAD_REQUEST,
          "expiresIn must be positive and at most 365d, but is " + expiresIn);
    }
    Order order = orders.place(expiresIn);
    return ResponseEntity.created(URI.create("/orders/" + order.id())).body(order);
  }

  @PostMapping("/{id}/pay")
  Order pay(@PathVariable String id) {
    Order order = orders.pay(id).orElseThrow(() -> unknown(id));
    if (order.status() == Order.Status.EXPIRED) {
      throw new ResponseStatusException(HttpStatus.CONFLICT, "Order " + id + " has expired");
    }
    return order;
  }

  @GetMapping("/{id}")
  Order find(@PathVariable String id) {
    return orders.find(id).orElseThrow(() -> unknown(id));
  }

  private static ResponseStatusException unknown(String id) {
    return new ResponseStatusException(HttpStatus.NOT_FOUND, "There is no order " + id);
  }
}
