package io.timewheel.spring.actuate;

import java.security.Principal;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;
import org.springframework.boot.actuate.endpoint.SecurityContext;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.boot.actuate.endpoint.web.annotation.EndpointWebExtension;
import org.springframework.web.context.request.RequestAttributes;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/**
 * {@link TimeWheelControlEndpoint} over HTTP. A POST must be JSON, which no form can send and no
 * script on another site may. A GET gives the CSRF token that Spring Security asks of a POST.
 */
public abstract class ControlWebExtension {
  private final TimeWheelControlEndpoint endpoint;

  private ControlWebExtension(TimeWheelControlEndpoint endpoint) {
    this.endpoint = endpoint;
  }

  /** As {@link TimeWheelControlEndpoint#control}, with a status and a reason for a refusal. */
  @WriteOperation
  @SuppressWarnings("deprecation") // Boot 3.5 knows no other way to mark a parameter as optional.
  public WebEndpointResponse<OperationResponseBody> control(
      SecurityContext security,
      @org.springframework.lang.Nullable String action,
      @org.springframework.lang.Nullable String job,
      @org.springframework.lang.Nullable String scheduler,
      @org.springframework.lang.Nullable String timers) {
    Principal user = security.getPrincipal();
    String caller = user == null ? "over HTTP" : "over HTTP by '" + user.getName() + "'";
    try {
      return new WebEndpointResponse<>(
          endpoint.act(
              new TimeWheelControlEndpoint.Request(action, job, scheduler, timers), caller));
    } catch (ControlRefusal refusal) {
      return new WebEndpointResponse<>(new ErrorReply(refusal.getReason()), refusal.httpStatus);
    }
  }

  /** The header that a POST must carry. Both parts are null if there is no CSRF protection. */
  public record Csrf(@Nullable String csrfHeader, @Nullable String csrfToken)
      implements OperationResponseBody {
    static final Csrf NONE = new Csrf(null, null);
  }

  /** For a servlet application. */
  @EndpointWebExtension(endpoint = TimeWheelControlEndpoint.class)
  public static class Servlet extends ControlWebExtension {
    /** By name, since the class is missing without Spring Security. */
    private static final String TOKEN = "org.springframework.security.web.csrf.CsrfToken";

    /** Creates the extension of an endpoint. */
    public Servlet(TimeWheelControlEndpoint endpoint) {
      super(endpoint);
    }

    /** The token of this request's session. */
    @ReadOperation
    public Csrf csrf() {
      RequestAttributes request = RequestContextHolder.getRequestAttributes();
      Object found =
          request == null ? null : request.getAttribute(TOKEN, RequestAttributes.SCOPE_REQUEST);
      if (found == null) {
        return Csrf.NONE;
      }
      var token = (org.springframework.security.web.csrf.CsrfToken) found;
      return new Csrf(token.getHeaderName(), token.getToken());
    }
  }

  /** For a WebFlux application. */
  @EndpointWebExtension(endpoint = TimeWheelControlEndpoint.class)
  public static class Reactive extends ControlWebExtension {
    /** By name, since the class is missing without Spring Security. */
    private static final String TOKEN = "org.springframework.security.web.server.csrf.CsrfToken";

    /** Creates the extension of an endpoint. */
    public Reactive(TimeWheelControlEndpoint endpoint) {
      super(endpoint);
    }

    /** The token of this request's session. Spring Security puts the exchange in the context. */
    @ReadOperation
    public Mono<Csrf> csrf() {
      return Mono.deferContextual(
              context ->
                  Mono.justOrEmpty(context.<ServerWebExchange>getOrEmpty(ServerWebExchange.class)))
          .flatMap(exchange -> exchange.<Mono<Object>>getAttributeOrDefault(TOKEN, Mono.empty()))
          .map(Reactive::describe)
          .defaultIfEmpty(Csrf.NONE);
    }

    private static Csrf describe(Object found) {
      var token = (org.springframework.security.web.server.csrf.CsrfToken) found;
      return new Csrf(token.getHeaderName(), token.getToken());
    }
  }
}
