/** An answer in GitHub's error shape. Thrown anywhere below a route, sent by the error handler. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly details: { errors?: FieldError[]; headers?: Record<string, string> } = {},
  ) {
    super(message);
  }
}

interface FieldError {
  resource: string;
  field?: string;
  code: 'invalid' | 'already_exists' | 'missing_field' | 'unprocessable' | 'custom';
  message?: string;
}

export function notFound(): ApiError {
  return new ApiError(404, 'Not Found');
}

export function validationFailed(error: FieldError): ApiError {
  return new ApiError(422, 'Validation Failed', { errors: [error] });
}
