import { pipeline } from 'node:stream/promises';
import { Controller, Get, Param, Res } from '@nestjs/common';
import { ApiOperation, ApiResponse } from '@nestjs/swagger';
import type { Response } from 'express';
import { CurrentCaller, type Caller } from '#platform/access';
import { REFUSED } from '#platform/http';
import { RunFiles } from './run-files.js';

const BYTES = 'application/octet-stream';

@Controller('v1/runs')
export class RunFilesController {
  constructor(private readonly files: RunFiles) {}

  @Get(':id/files/:fileId')
  @ApiOperation({ summary: "Download one of the `files` of a run's receipt" })
  @ApiResponse({
    status: 200,
    description: 'The file, always as a download.',
    content: { [BYTES]: { schema: { type: 'string', format: 'binary' } } },
  })
  @REFUSED
  async downloadRunFile(
    @CurrentCaller() { orgId }: Caller,
    @Param('id') id: string,
    @Param('fileId') fileId: string,
    @Res() response: Response,
  ): Promise<void> {
    const { path, bytes, content } = await this.files.open(orgId, id, fileId);
    // An agent wrote the file and chose its name, so a browser must never take it for a page of ours.
    response.attachment(path.toWellFormed()).set({
      'Content-Type': BYTES,
      'Content-Length': String(bytes),
      'Content-Security-Policy': "sandbox; default-src 'none'",
    });
    // A failure closes the connection short of the stated length, which is how the client learns of it.
    await pipeline(content, response).catch(() => undefined);
  }
}
