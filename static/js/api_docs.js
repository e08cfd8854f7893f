// Swagger UI, which tries requests as whoever is signed in, or with the token given under "Authorize".
const domNode = document.getElementById("api");

SwaggerUIBundle({
  domNode,
  url: domNode.dataset.schema,
  docExpansion: "none",
  filter: true,
  validatorUrl: null,
  defaultModelsExpandDepth: 0,
  requestInterceptor(request) {
    if (request.method && request.method !== "GET") request.headers["X-CSRFToken"] = domNode.dataset.csrf;
    return request;
  },
});
